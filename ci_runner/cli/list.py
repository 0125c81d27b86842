"""`list`: the registration scan."""

from pathlib import Path

import click

from ci_runner.cli.operators import describe_operator, echo_line, open_repository
from ci_runner.cli.options import echo_json, json_option, repo_option, soc_option
from ci_runner.domain.socs import Soc


@click.command("list")
@repo_option
@soc_option
@json_option
def command(repo: Path, soc: Soc | None, as_json: bool) -> None:
    """List the operators and the SoCs that they register."""
    repository = open_repository(repo)
    operators = [operator for operator in repository.operators if soc is None or operator.may_register(soc.name)]
    if as_json:
        echo_json({"operators": [describe_operator(operator) for operator in operators]})
        return
    width = max((len(operator.path) for operator in operators), default=0)
    for operator in operators:
        socs = [*operator.socs, *(f"(unreadable: {place})" for place in operator.unread)]
        echo_line(f"{operator.path:{width}}  {' '.join(socs) or '(no AI Core SoC)'}")
    if soc and not operators:
        echo_line(f"None of the {len(repository.operators)} operators registers {soc.name}.")
