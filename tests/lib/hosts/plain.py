"""TCP services that are not HTTP."""


def echo(connection):
    while data := connection.recv(65536):
        connection.sendall(data)


def greet(connection):
    """Speaks first, as SMTP and ssh servers do."""
    connection.sendall(b"220 test host ready\r\n")
    echo(connection)


def count_then_send(connection):
    """Reads a number up to the client's half-close; sends that many bytes."""
    with connection.makefile("rb") as stream:
        text = stream.read().strip()
    if text.isdigit():
        for block in filler(int(text)):
            connection.sendall(block)


def filler(size):
    block = b"x" * 65536
    for offset in range(0, size, len(block)):
        yield block[:size - offset]
