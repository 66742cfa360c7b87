"""Times and leads as the lines of a Markdown table."""


def titles(contenders: list[str]) -> list[str]:
    peers = [name for name in contenders if "farro" not in name]
    return [*(f"{name}, s" for name in contenders), *(f"Lead over {peer}" for peer in peers)]


def cells(seconds: dict[str, float]) -> list[str]:
    """With losses in bold."""
    leads = [time / seconds["farro"] for name, time in seconds.items() if "farro" not in name]
    shown = [f"{lead:.1f}x" if lead >= 1 else f"**{lead:.2f}x**" for lead in leads]
    return [*(f"{time:.2f}" for time in seconds.values()), *shown]


def print_head(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
