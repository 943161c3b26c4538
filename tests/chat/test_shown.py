"""Nothing is approved that was not shown, and callers' text stays text."""

import base64

from tests.chat.driver import approval, is_open, new_agent, prompt, settled
from tests.support.waiting import until

LONG = "".join(f"step {number} 😀😀\n" for number in range(600)) + "drop the table"


def test_approve_comes_only_once_the_file_has_been_sent(askd, phone):
    phone.files = "down"
    asked = approval(askd, context=LONG)
    assert "Approve" not in phone.shown("step 1 ", "follows as a file").buttons
    askd.configure(autoOpenBrowser=True)
    other = askd.ask("Held up?")
    phone.shown("Held up?")
    assert not askd.result(other).get("unseen")
    assert "Approve" not in phone.shown("step 1 ").buttons
    phone.files = "ok"
    message = phone.shown("attached file", button="Approve")
    assert LONG in phone.file().file.decode() and "Deploy?" in phone.file().file.decode()
    phone.tap(message, "Approve")
    assert settled(askd, asked)["answers"][0]["approved"] is True


def test_a_file_that_is_refused_leaves_no_way_to_approve(askd, phone):
    phone.files = "refused"
    askd.ask({"context": LONG, "questions": [{"question": "Name?"}, {"question": "Go?", "kind": "approve"}]})
    message = phone.shown("could not be sent")
    phone.say("shop", message)
    assert set(phone.shown("Answer: shop").buttons) <= {"Add a note", "Decline"}
    assert not phone.all("Go?")


def test_pictures_go_as_files_but_a_command_is_never_cut(askd, phone):
    uri = f"data:image/png;base64,{base64.b64encode(b'picture').decode()}"
    approval(askd, context=f"![logo]({uri})\n```sh\necho '![]({uri})' | sh\n```")
    phone.shown("![logo](picture-1.png)", f"echo '![]({uri})' | sh", button="Approve")
    assert phone.file().file == b"picture"


def test_titles_sends_no_content_and_takes_no_approval(askd, phone, tmp_path):
    earlier = approval(askd, "Earlier?")
    before = phone.shown("Earlier?")
    askd.configure(chatDetail="titles")
    agent = new_agent(askd)
    asked = prompt(agent, tmp_path, "cat hush.txt")
    askd.ask({"title": "Release", "context": "hush " * 2000, "questions": [{"question": "hush?", "options": ["hush"]}]})
    assert set(phone.shown("Bash", "Only titles").buttons) <= {"Reject", "Answer in Claude Code"}
    phone.shown("Release")
    assert "Nothing changed" in phone.toast(phone.tap(before, "Approve"))
    assert is_open(askd, earlier)
    askd.answer(asked, approved=False, note="hush")
    phone.shown("Bash", "Rejected")
    phone.command("away")
    phone.shown("Away is on")
    agent.finish("hush")
    phone.shown("Finished its turn")
    agent.report("working").finish("hush, no credit", failed=True)
    phone.shown("It stopped on an error")
    phone.command("agents")
    phone.shown("Idle")
    agent.report("ended")
    agent.report("ended", finished=True, lastMessage="hush, with no terminal")
    phone.shown("Finished its turn", "This agent has ended.")
    until(lambda: not phone.all("Earlier?"))
    assert "hush" not in repr(phone.all())


def test_callers_text_cannot_format_mention_command_or_link(askd, phone):
    hostile = "😀 *b* <b>x</b> <!here> <@U1> @channel /back #tag [a](https://a.example) b.example &amp; \u202e"
    askd.ask({"title": hostile, "context": hostile, "questions": [{"question": "One?"}]}, name="@admin", branch="/away")
    approval(askd, "Two?", context="see @everyone " * 120)
    assert phone.shown("One?").text.count(hostile.replace("\u202e", "⟨U+202E⟩")) == 2
    assert phone.shown("One?").active == phone.shown("Two?").active == ()
