"""The built-in backends. They register as any plugin's would, and each is imported only when it is used."""

from pkcore.hooks import hookimpl


@hookimpl
def pk_backends() -> dict[str, str]:
    return {
        "float": "pkcore.numbers.wide:backend",
        "log": "pkcore.numbers.logs:backend",
        "mp": "pkcore.numbers.multiprecision:backend",
        "exact": "pkcore.numbers.exact:backend",
        "interval": "pkcore.numbers.intervals:backend",
    }
