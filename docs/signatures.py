"""For the site: each parameter in the reference with its own type and default."""

import inspect
import re

import griffe

_PARAMETERS = re.compile(r"^Parameters\n-+\n(?:.+\n?)+", re.MULTILINE)
_SHARED_ENTRY = re.compile(r"^(\w+(?:, \w+)+)\n((?:    .+\n?)+)", re.MULTILINE)


class SeparateEntries(griffe.Extension):
    """Names that share one description would all be shown with the first one's default."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        def separately(entry: re.Match[str]) -> str:
            return "".join(f"{name}\n{entry[2].rstrip()}\n" for name in entry[1].split(", "))

        if obj.docstring:
            obj.docstring.value = _PARAMETERS.sub(
                lambda section: _SHARED_ENTRY.sub(separately, section[0]), obj.docstring.value
            )


class AttrsConstructors(griffe.Extension):
    """attrs writes these at run time, so the source text does not show them."""

    def on_class(self, *, cls: griffe.Class, **_: object) -> None:
        by_attrs = any(each.callable_path.startswith("attrs.") for each in cls.decorators)
        if not by_attrs or "__init__" in cls.members:
            return
        built = griffe.dynamic_import(cls.path)
        parameters = (
            griffe.Parameter(
                name,
                annotation=getattr(cls.all_members.get(name), "annotation", None),
                kind=griffe.ParameterKind[parameter.kind.name.lower()],
                default=None if parameter.default is parameter.empty else repr(parameter.default),
            )
            for name, parameter in inspect.signature(built.__init__).parameters.items()
        )
        cls.set_member(
            "__init__", griffe.Function("__init__", parameters=griffe.Parameters(*parameters))
        )
