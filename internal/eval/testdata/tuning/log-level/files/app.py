import configparser
import logging

config = configparser.ConfigParser()
config.read("app.ini")
logging.basicConfig(level=config["logging"]["level"].upper())
