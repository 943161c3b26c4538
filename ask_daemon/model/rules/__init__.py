"""Which calls a rule covers, and which rules are offered. Whatever is in doubt is asked."""
