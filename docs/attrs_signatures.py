"""Show the reference the constructors that attrs writes, which the source does not spell out."""

import inspect

import griffe


class AttrsSignatures(griffe.Extension):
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
