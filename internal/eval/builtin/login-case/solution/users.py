USERS = {"ada@example.com": "Ada", "bob@example.com": "Bob"}


def find_user(email):
    return USERS.get(email.lower())
