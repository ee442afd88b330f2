#!/usr/bin/python3
"""Usage: fixture.py dump|schema|empty DATABASE
       fixture.py load DATABASE <SQL
       fixture.py differences BEFORE.json NOW.json

The parts of recording and opening a state directory that a shell cannot do.
"""
import datetime
import json
import re
import sqlite3
import sys

TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def connect(path):
    return sqlite3.connect(f"file:{path}?mode=rw", uri=True)


def version_of(database):
    version, = database.execute("PRAGMA user_version").fetchone()
    return f"PRAGMA user_version = {version};"


def dump(path):
    database = connect(path)
    print(version_of(database), *database.iterdump(), sep="\n")


def load(path):
    database = sqlite3.connect(path)
    database.execute("PRAGMA journal_mode = WAL")
    database.executescript(sys.stdin.read())
    database.close()


def schema(path):
    """Prints the versions, and every table, index and trigger."""
    database = connect(path)
    print(version_of(database))
    for row in database.execute("SELECT * FROM versions ORDER BY area"):
        print(*row)
    for sql, in database.execute("SELECT sql FROM sqlite_master"
                                 " WHERE sql IS NOT NULL ORDER BY name"):
        print(*sql.split())


def empty(path):
    """Prints the tables that have no row."""
    database = connect(path)
    for name, in database.execute("SELECT name FROM sqlite_master"
                                  " WHERE type = 'table'").fetchall():
        if not database.execute(f"SELECT 1 FROM {name}").fetchone():
            print(name)


def compare(place, before, now, recorded_at):
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in before.items():
            yield from compare(f"{place}.{key}", value,
                               now.get(key, "nothing"), recorded_at)
    elif isinstance(before, list) and isinstance(now, list) \
            and len(before) == len(now):
        for i, pair in enumerate(zip(before, now)):
            yield from compare(f"{place}[{i}]", *pair, recorded_at)
    elif before != now and not is_of_opening(place, before, recorded_at):
        yield f"{place} was {json.dumps(before)}, and is {json.dumps(now)}"


def is_of_opening(place, value, recorded_at):
    """Whether it depends on when the directory was opened."""
    if place.endswith(".duration_ms") and " running[" in place:
        return True
    if not isinstance(value, str) or not TIME.fullmatch(value):
        return False
    moment = datetime.datetime.fromisoformat(value[:-1] + "+00:00")
    return 0 <= moment.timestamp() - recorded_at < 3600


def differences(before_path, now_path):
    """Prints what has changed or gone. A new key is no difference."""
    with open(before_path) as before_file, open(now_path) as now_file:
        before, now = json.load(before_file), json.load(now_file)
    for line in compare("", before["replies"], now, before["recorded_at"]):
        print(line)


if __name__ == "__main__":
    commands = {command.__name__: command
                for command in (dump, load, schema, empty, differences)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
