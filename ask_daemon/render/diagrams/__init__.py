"""Mermaid diagrams as pictures and as text. One that might mislead is left as its source."""
