"""Whether SQL is one statement that only reads."""

from itertools import groupby

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, TokenError

from outsample.core.errors import InputError

# SQLAlchemy's names for databases, where sqlglot has another.
_DIALECTS = {
    "awsathena": "athena",
    "cockroachdb": "postgres",
    "mariadb": "mysql",
    "mssql": "tsql",
    "postgresql": "postgres",
}
_READING = ("SELECT", "WITH", "VALUES", "TABLE", "FROM")
_WRITING = (exp.DML, exp.DDL, exp.Drop, exp.Command, exp.Into, exp.NextValueFor)
_ADVICE = "Give one SELECT statement: a query must leave the database as it is."


def check_reads_only(query: str, backend: str, read_only: bool) -> None:
    """`read_only` says that the database will itself refuse to write."""
    dialect = (Dialect.get(_DIALECTS.get(backend, backend)) or Dialect)()
    try:
        tokens = dialect.tokenize(query)
    except TokenError:
        raise InputError(
            "data.query cannot be read as SQL. Close its quotes and comments."
        ) from None
    runs = groupby(tokens, lambda token: token.token_type == TokenType.SEMICOLON)
    statements = [list(run) for is_semicolon, run in runs if not is_semicolon]
    if len(statements) != 1:
        raise InputError(f"data.query holds {len(statements)} statements. {_ADVICE}")
    verb = next((token.text.upper() for token in statements[0] if token.text != "("), "(")
    if verb not in _READING:
        raise InputError(f"data.query starts with {verb[:30]}. {_ADVICE}")
    try:
        trees = dialect.parser().parse(statements[0], query)
    except (ParseError, RecursionError) as error:
        if read_only:
            return  # The database knows more of its own syntax than the parser does.
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"data.query cannot be parsed, so it may write ({cause}). "
            "Correct it, or make it a view and select from that."
        ) from None
    for tree in filter(None, trees):
        if writing := tree.find(*_WRITING):
            raise InputError(f"data.query writes, with {writing.key.upper()}. {_ADVICE}")
