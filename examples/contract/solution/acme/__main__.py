import argparse
import json

from . import ROLES, list_users

parser = argparse.ArgumentParser(prog="acme")
parser.add_argument("noun", choices=["users"])
parser.add_argument("verb", choices=["list"])
parser.add_argument("--role", choices=ROLES)
parser.add_argument("--json", action="store_true")
options = parser.parse_args()

users = list_users(options.role)
if options.json:
    print(json.dumps(users))
else:
    for user in users:
        print(user["name"], user["role"])
