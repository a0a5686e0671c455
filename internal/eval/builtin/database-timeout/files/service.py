import configparser

config = configparser.ConfigParser()
config.read("service.ini")
HTTP_TIMEOUT = config.getint("http", "timeout")
DATABASE_TIMEOUT = config.getint("database", "timeout")
