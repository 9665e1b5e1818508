"""The answers of "always", which hold across runs. Each is kept as the rule that it amounts to."""

from pathlib import Path

from assistant_core.permissions.rules import Rule
from assistant_core.storage.store import Store

SPACE = "grants"
OF_ONE_FOLDER = ("shell", "database")  # `make test`, or a database's name, means something else in another project


def remember(store: Store, rule: Rule, folder: Path) -> None:
    folders = [*(store.get(SPACE, str(rule)) or []), str(folder)] if rule.kind in OF_ONE_FOLDER else []
    store.put(SPACE, str(rule), folders)


def remembered(store: Store) -> dict[str, list[str]]:
    """Each rule with the working folders in which it holds. None means all."""
    return dict(sorted(store.items(SPACE).items()))


def in_force(store: Store, folder: Path) -> list[Rule]:
    return [Rule.parse(rule) for rule, folders in remembered(store).items() if not folders or str(folder) in folders]


def revoke(store: Store, rule: str) -> None:
    store.delete(SPACE, rule)
