"""Prints the commands, flags and Python names of the askd that this interpreter imports, one fact a line."""

import dataclasses
import inspect
from importlib.metadata import distribution

import click

import ask_daemon.client


def command_facts(command, context):
    yield f"command {context.command_path}"
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        if parameter in arguments:
            names, takes = [f"#{arguments.index(parameter) + 1}"], "is an argument"
        else:
            names, takes = (
                parameter.opts + parameter.secondary_opts,
                "is a switch" if parameter.is_flag else "has a value",
            )
        for name in names:
            subject = f"command {context.command_path} {name}"
            yield f"{subject} {takes}"
            yield from (f"{subject} accepts {choice}" for choice in getattr(parameter.type, "choices", ()))
            if not parameter.required:
                yield f"{subject} is optional"
            if parameter.multiple or parameter.nargs == -1:
                yield f"{subject} repeats"
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        child = command.get_command(context, name)
        yield from command_facts(child, click.Context(child, context, name))


def python_facts(module):
    for name in module.__all__:
        value, subject = getattr(module, name), f"python {module.__name__}.{name}"
        yield subject
        if dataclasses.is_dataclass(value):
            yield from (f"{subject}.{field.name}" for field in dataclasses.fields(value) if field.name[0] != "_")
        elif inspect.isfunction(value):
            parameters = inspect.signature(value).parameters.values()
            yield f"{subject} requires {', '.join(each.name for each in parameters if each.default is each.empty)}"
            for position, each in enumerate(parameters, 1):
                yield f"{subject} takes {each.replace(annotation=each.empty)}"
                if each.kind is not each.KEYWORD_ONLY:
                    yield f"{subject} takes {each.name} as #{position}"


def entry_point_facts():
    for entry in distribution("askd").entry_points:
        if callable(entry.load()):
            yield f"program {entry.name} runs {entry.value}"


if __name__ == "__main__":
    from ask_daemon.cli.main import askd

    commands = command_facts(askd, click.Context(askd, info_name="askd"))
    print(*commands, *python_facts(ask_daemon.client), *entry_point_facts(), sep="\n")
