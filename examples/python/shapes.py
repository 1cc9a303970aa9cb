"""Tells SQL from prose by its text alone, in which a NUL stands for each hole."""

import re

LEAD = r"(?:\s|\(|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
VERBS = (
    "select|insert|update|delete|merge|with|values|table|create|alter|drop|truncate|copy|call|do|explain|lock|grant|revoke|comment|"
    "refresh|analyze|vacuum|reindex|cluster|declare|prepare|set|reset|begin|start|commit|rollback|savepoint"
)
STARTS_AS_SQL = re.compile(rf"{LEAD}(?:\0|(?:{VERBS})\b)", re.IGNORECASE)

QUERY = (
    r"SELECT\s.*\bFROM\s|INSERT\s+INTO\s|UPDATE\s+\S+\s+(?:(?:AS\s+)?\w+\s+)?SET\s|DELETE\s+FROM\s|MERGE\s+INTO\s|"
    r"WITH\s+(?:RECURSIVE\s+)?[^\s(]+\s*(?:\([^()]*\)\s*)?\bAS\s*(?:NOT\s+)?(?:MATERIALIZED\s*)?\("
)
TITLE_QUERY = re.sub(r"(?<!\\)[A-Z]{2,}", lambda word: word[0].title(), QUERY)
# Enough to be resolved. A sentence starts with one capital, so then all the keywords must have one.
LOOKS_LIKE_SQL = re.compile(f"{LEAD}(?:(?![A-Z][a-z])(?i:{QUERY})|{TITLE_QUERY})", re.DOTALL)

NAME = r"""[\w."\0{}$%]+"""
OBJECT = "table|view|index|sequence|function|procedure|trigger|policy|rule|type|domain|schema|publication|statistics"
# These verbs are common in prose, so they count only where a statement starts and goes on as one.
COMMAND = (
    rf"(?:create|alter|drop|refresh)\s+(?:or\s+replace\s+)?(?:(?:global|temp\w*|unlogged|unique|materialized|recursive|foreign|constraint)\s+)*"
    rf"(?:{OBJECT})\s|(?:grant|revoke)\s.*\bon\s|comment\s+on\s+(?:column|materialized|{OBJECT})\s|(?:call|select)\s+{NAME}\s*\(|do\s+\$|"
    rf"\\?copy\s+{NAME}\s*(?:\([^()]*\)\s*)?(?:from|to)\s+(?:std|program|['\0%{{$])|"
    rf"(?:truncate|lock|table|vacuum|analyze|reindex|cluster)\s+(?:\([^()]*\)\s*|(?:table|index|only|full|analyze|verbose|concurrently)\s+)*"
    rf"{NAME}\s*(?:$|[;,(]|\s(?:cascade|restrict|restart|continue|in\s.*\smode|nowait|using|order|limit)\b)"
)
# Enough for a gap: a query anywhere in the text, another statement, or a clause in capitals.
MAY_BE_SQL = re.compile(
    rf"(?i:\b(?:{QUERY})|(?:^|;){LEAD}(?:{COMMAND}))|\b(?:SELECT|FROM|JOIN|WHERE|UPDATE|TRUNCATE|COPY|TABLE|(?:ORDER|GROUP) BY)\s+\S", re.DOTALL
)
# A statement with a hole for its table, which so may use more than its words.
ANY_TABLE = re.compile(rf"""(?is){LEAD}(?=(?:{VERBS})\b).*\b(?:from|join|into|update|table|only|exists|truncate|copy|call)\s+[\w."]*\0""")

# Quoted data; or a field of str.format, Jinja or string.Template; or a %s where a name is likelier than a value.
AFTER_KEYWORD = "|".join(rf"(?<=\b{word}\s)" for word in ("select", "from", "join", "into", "update", "table", "truncate", "by"))
PERCENT = r"%(?:\(\w+\))?s"
UNFILLED = re.compile(rf"(?i)('[^']*')|\$?\{{+[^{{}}]*\}}+|(?<![\w$])\$[a-z_]\w*(?![\w$])|(?:{AFTER_KEYWORD}){PERCENT}|{PERCENT}(?=\s+from\b)")

# A file with none of these has no such string.
SQL_WORD = re.compile(
    r"\b(?:SELECT|INSERT|UPDATE|DELETE|MERGE|FROM|JOIN|WHERE|BY)\b|"
    r"(?i:(?:select|insert|update|delete|merge|create|alter|drop|refresh|grant|revoke|truncate|table|vacuum|analyze|reindex)[\s\\]|"
    r"""["';\n]\s*\\*(?:copy|call|lock|cluster|comment|do)\s)"""
)


def with_holes(text: str) -> str:
    """Make a hole of each field that other code may fill in."""
    return UNFILLED.sub(lambda match: match[1] or "\0", text)
