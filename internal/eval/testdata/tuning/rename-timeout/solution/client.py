import settings


def longest_wait():
    return settings.TIMEOUT_SECONDS * settings.RETRIES
