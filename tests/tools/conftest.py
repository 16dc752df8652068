from tests.support.kustomize import kustomize_on_path

__all__ = ["kustomize_on_path"]
