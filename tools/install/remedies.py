"""What `status` advises, which depends on how Keelhook was installed."""

from dataclasses import dataclass

from keelhook.manifests.names import NAME, ServerEndpoint


@dataclass(frozen=True)
class Remedies:
    endpoint: ServerEndpoint
    #: The deployment tool that owns the webhook configurations.
    tool: str | None

    @property
    def install(self) -> str:
        where = f" --url {self.endpoint.url} --cert-dir DIR" if self.endpoint.url else ""
        return f"keelhook install{where}"

    @property
    def install_again(self) -> str:
        if self.tool:
            return f"have {self.tool} apply Keelhook's manifests again"
        return f"run `{self.install}`"

    @property
    def take_over(self) -> str:
        return f"run `{self.install} --conversion`"

    @property
    def see_log(self) -> str:
        if self.endpoint.url:
            return "see the log of `keelhook serve`"
        return f"see `kubectl -n {self.endpoint.namespace} logs deploy/{NAME}`"

    @property
    def see_pods(self) -> str:
        return f"see `kubectl -n {self.endpoint.namespace} describe deploy,pods`"
