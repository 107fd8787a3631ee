from .family import Command, Family
from .times import same_time, time_in

family = Family()

SETTERS = {"EXPIRE": "EX", "PEXPIRE": "PX", "EXPIREAT": "EXAT", "PEXPIREAT": "PXAT"}
GETTERS = {"TTL": "EX", "PTTL": "PX", "EXPIRETIME": "EXAT", "PEXPIRETIME": "PXAT"}


@family.generator(6)
def expire(draw):
    name = draw.choice(list(SETTERS))
    conditions = draw.options("NX", "XX", "GT", "LT", probability=0.2)
    yield Command(name, draw.key(), time_in(draw, SETTERS[name]), *conditions)


@family.generator(6)
def read_deadline(draw):
    name = draw.choice(list(GETTERS))
    yield Command(name, draw.key(), agree=same_time(GETTERS[name]))


@family.generator(1)
def persist(draw):
    yield Command("PERSIST", draw.key())
