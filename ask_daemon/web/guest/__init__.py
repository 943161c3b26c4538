"""Pages for people who are not the owner. No page needs a script, and opening one decides nothing."""
