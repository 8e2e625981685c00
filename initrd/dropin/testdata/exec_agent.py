"""Stands in for the host's exec service: runs the line that each connection sends."""

import socket
import subprocess
import sys

listener = socket.socket(socket.AF_VSOCK, socket.SOCK_STREAM)
listener.bind((socket.VMADDR_CID_ANY, int(sys.argv[1])))
listener.listen()
while True:
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as lines:
        if line := lines.readline():
            subprocess.run(["sh", "-c", line], stdout=connection, stderr=connection)
