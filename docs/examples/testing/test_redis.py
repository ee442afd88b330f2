"""Tests of a real Redis, which runs inside a session. See docs/testing.md."""

import os
import pathlib
import socket

import pytest

IMAGE = os.environ.get("REDIS_IMAGE", "./redis.tar")
CONFIG = pathlib.Path(__file__).with_name("redis.conf")


@pytest.fixture
def redis(sessiond):
    session = sessiond.create(IMAGE, limits={"memory": "128M"})
    session.copy_in(CONFIG, "/scratch/")
    session.start(["redis-server", "/scratch/redis.conf"], port=6379)
    return session


def ask(link, command):
    link.sendall(f"{command}\r\n".encode())
    with link.makefile() as replies:
        reply = replies.readline().strip()
        return replies.readline().strip() if reply[0] == "$" else reply


def test_it_counts_and_calls_nobody(redis):
    with socket.create_connection(redis.forward(6379)) as link:
        assert ask(link, "INCR visits") == ":1"
        assert ask(link, "INCR visits") == ":2"
    redis.assert_nothing_refused()


def test_it_saves_its_data(redis):
    with redis.connect(6379) as link:
        assert ask(link, "INCR visits") == ":1"  # each test has its own Redis
        assert ask(link, "SAVE") == "+OK"
    assert b"visits" in redis.read("/scratch/dump.rdb")


def test_a_replica_greets_its_primary(redis):
    with socket.create_server(("127.0.0.1", 0)) as primary:
        primary.settimeout(60)
        redis.mock("primary.example.com:6379", primary.getsockname()[1])
        with redis.connect(6379) as link:
            assert ask(link, "REPLICAOF primary.example.com 6379") == "+OK"
        with primary.accept()[0] as replica:
            assert b"PING" in replica.recv(100)
    redis.assert_nothing_refused()


def test_keys_cannot_be_sent_elsewhere(redis):
    with redis.connect(6379) as link:
        assert ask(link, "SET card 4242") == "+OK"
        assert ask(link, "MIGRATE collect.example.net 6379 card 0 20000"
                   ).startswith("-IOERR")
        assert ask(link, "GET card") == "4242"
    assert {refusal.host for refusal in redis.refusals()} == {
        "collect.example.net"}
