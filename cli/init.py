"""Print a commented config for a table."""

from argparse import ArgumentParser, Namespace

from outsample.cli.source import add_source_arguments, config_from
from outsample.cli.stdout import diverted


def add_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser)


def run(args: Namespace) -> int:
    config = config_from(args)

    from outsample.api import model_loader
    from outsample.data.loading import load
    from outsample.fitting.planning import make_plan
    from outsample.report.template import config_template

    with diverted():
        plan = make_plan(load(config), config, model_loader(args.store, config.tracking.uri))
    print(config_template(config, plan), end="")
    return 0
