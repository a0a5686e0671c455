"""Turns the model, address and key that Harbor has resolved into pith's configuration."""

from dataclasses import dataclass
from typing import Any

from harbor.agents.agent_auth_resolution import ModelConnectionSpec, ResolvedModelConnection
from harbor.models.model_api_format import ModelApiFormat

# The key reaches pith in this variable, and so is in no file and on no command line of pith's.
KEY_VARIABLE = "PITH_HARBOR_API_KEY"

# A server that is none of pith's cloud providers is listed under this name.
OWN_SERVER = "harbor"

# These providers have an API of their own, so another address for one is taken as a gateway to it.
OWN_API_PROVIDERS = {"amazon-bedrock", "anthropic", "azure", "gemini"}

# In each of these tables, the keys are Harbor's names and the values are pith's.
APIS = {
    ModelApiFormat.OPENAI_CHAT_COMPLETIONS: "openai-completions",
    ModelApiFormat.OPENAI_RESPONSES: "openai-responses",
    ModelApiFormat.ANTHROPIC_MESSAGES: "anthropic-messages",
    ModelApiFormat.GOOGLE_GENERATE_CONTENT: "google-generative-ai",
}
RENAMED_PROVIDERS = {
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "kimi": "kimi-coding",
    "moonshot": "moonshotai",
    "nvidia_nim": "nvidia",
    "openai-responses": "openai",
    "vercel_ai_gateway": "vercel-ai-gateway",
}
PASSED_VARIABLES = {
    "AWS_REGION": "AWS_REGION",
    "AZURE_API_VERSION": "AZURE_OPENAI_API_VERSION",
    "AZURE_OPENAI_API_VERSION": "AZURE_OPENAI_API_VERSION",
    "AZURE_RESOURCE_NAME": "AZURE_OPENAI_RESOURCE_NAME",
}

CONNECTION = ModelConnectionSpec(supported_api_formats=list(APIS), base_url_destination_names={"default": None})


@dataclass(frozen=True)
class Model:
    """A model as pith is told of it."""

    provider: str
    id: str
    # This is the provider's entry in models.json.
    entry: dict[str, Any]
    variables: dict[str, str]


def resolve(connection: ResolvedModelConnection, settings: dict[str, Any]) -> Model:
    """Return the model of a connection. The settings are fields of a model in models.json."""
    model_id = connection.model_id
    if not model_id:
        raise ValueError("pith needs a model; give --model PROVIDER/ID")

    entry: dict[str, Any] = {}
    variables = {ours: connection.env[name] for name, ours in PASSED_VARIABLES.items() if name in connection.env}
    if connection.api_key:
        entry["apiKey"] = f"${KEY_VARIABLE}"
        variables[KEY_VARIABLE] = connection.api_key

    base_url = connection.user_supplied_base_url
    api_format = connection.model_api_format
    if base_url:
        entry["baseUrl"] = base_url
    elif api_format:
        raise ValueError("pith knows each cloud provider's API; give --api-format only together with --base-url")

    if base_url and (api_format or connection.provider not in OWN_API_PROVIDERS):
        entry["api"] = APIS[api_format or ModelApiFormat.OPENAI_CHAT_COMPLETIONS]
        entry["models"] = [{**settings, "id": model_id}]
        return Model(OWN_SERVER, model_id, entry, variables)

    if connection.provider:
        provider = RENAMED_PROVIDERS.get(connection.provider, connection.provider)
    else:
        # Harbor leaves the name whole if it does not know the provider, which pith may know all the same.
        provider, slash, model_id = model_id.partition("/")
        if not slash:
            raise ValueError(f"the model {provider} has no provider; give --model PROVIDER/ID, or add --base-url")
    if settings:
        entry["modelOverrides"] = {model_id: settings}
    return Model(provider, model_id, entry, variables)
