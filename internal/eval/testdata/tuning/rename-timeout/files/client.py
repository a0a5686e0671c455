import settings


def longest_wait():
    return settings.TIMEOUT * settings.RETRIES
