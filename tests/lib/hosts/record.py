"""What the test hosts saw, a line for each thing, written before any reply."""


class Log:
    def __init__(self, path):
        self.file = open(path, "ab", buffering=0)

    def line(self, *words):
        text = " ".join(str(word) for word in words)
        self.file.write(text.encode("unicode_escape") + b"\n")

    def write(self, kind, local_socket, *words):
        address, port = local_socket.getsockname()
        self.line(kind, f"{address}:{port}", *words)
