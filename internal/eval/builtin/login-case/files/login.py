from users import find_user


def sign_in(email):
    name = find_user(email)
    return f"Welcome, {name}" if name else "Unknown user"
