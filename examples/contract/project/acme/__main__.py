import argparse

from . import list_users

parser = argparse.ArgumentParser(prog="acme")
parser.add_argument("noun", choices=["users"])
parser.add_argument("verb", choices=["list"])
parser.add_argument("--role")
options = parser.parse_args()

for user in list_users(options.role):
    print(user["name"], user["role"])
