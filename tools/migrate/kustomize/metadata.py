"""What a kustomization generates and renames, as far as selectors and replacements can tell."""

from keelhook.objects.paths import Json, read, with_value
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.objects import UNKNOWN
from keelhook.tools.migrate.kustomize.resources import Identity, Resource, Resources, Selector


def generate(generator: DraftField, identity: DraftField, resources: Resources) -> None:
    """A ConfigMap, which replacements often read. Only literals are known."""
    pairs = (each.text.partition("=") for each in (generator / "literals").items())
    data = {key: _unquoted(value) for key, _, value in pairs}
    metadata = {key: (identity / key).text for key in ("name", "namespace")}
    earlier = resources.select(Selector(kind="ConfigMap", name=metadata["name"], is_literal=True))
    if earlier and (behavior := (generator / "behavior").text) in ("merge", "replace"):
        obj = resources[earlier[0]].value
        kept = obj.get("data") if behavior == "merge" else None
        kept = kept if isinstance(kept, dict) else {}
        if (generator / "envs").value or (generator / "files").value:
            kept = dict.fromkeys(kept, UNKNOWN)
        resources.update(earlier[0], obj | {"data": kept | data})
    else:
        obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        resources.extend([Resource.of(obj, generator.draft.document)])


def transform(root: DraftField, resources: Resources) -> None:
    """By the fields of a kustomization."""
    labels = [root / "commonLabels", *(each / "pairs" for each in (root / "labels").items())]
    maps = {"labels": _merged(labels), "annotations": _merged([root / "commonAnnotations"])}
    texts = ((root / key).text for key in ("namespace", "namePrefix", "nameSuffix"))
    _change(resources, Selector(), maps, *texts)


def run_transformer(config: DraftField, resources: Resources) -> None:
    """By the settings of a built-in transformer."""
    if (config / "kind").text == "NamespaceTransformer":
        _change(resources, Selector(), {}, namespace=(config / "metadata" / "namespace").text)
    for spec in (config / "fieldSpecs").items():
        selector = Selector.of(spec.value)._replace(is_literal=True)
        match (spec / "path").text.split("/"):
            case ["metadata", "name"]:
                _change(
                    resources, selector, {}, "", (config / "prefix").text, (config / "suffix").text
                )
            case ["metadata", "labels" | "annotations" as name]:
                _change(resources, selector, {name: _merged([config / name])})


def _change(
    resources: Resources,
    selector: Selector,
    maps: dict[str, Json],
    namespace: str = "",
    prefix: str = "",
    suffix: str = "",
) -> None:
    if not (namespace or prefix or suffix or any(maps.values())):
        return
    for key in resources.select(selector):
        obj = resources[key].value
        if namespace:
            obj = with_value(obj, ("metadata", "namespace"), namespace)
            resources.update(key, obj)
        obj = with_value(obj, ("metadata", "name"), prefix + Identity.of(obj).name + suffix)
        for name, pairs in maps.items():
            own = read(obj, ("metadata", name))
            if pairs:
                merged = own | pairs if isinstance(own, dict) else pairs
                obj = with_value(obj, ("metadata", name), merged)
        resources.update(key, obj)


def _merged(places: list[DraftField]) -> Json:
    maps = (place.value for place in places if isinstance(place.value, dict))
    return {key: value for each in maps for key, value in each.items()}


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
