"""Draws one diagram with box characters. It prints the drawing, or nothing."""

import sys

import termaid

from ask_daemon.render import worker
from ask_daemon.render.diagrams.source import lost_words

if __name__ == "__main__":
    source = worker.job()[0].decode()
    drawing = termaid.render(source, padding_x=2)
    if not lost_words(source, drawing):
        sys.stdout.buffer.write(drawing.encode())
