"""The tools that turn an object, such as a Flux Kustomization, into further objects."""

from webhook.repo.renderers.flux_kustomization import FluxKustomization
from webhook.repo.renderers.interface import Renderer

RENDERERS: tuple[Renderer, ...] = (FluxKustomization(),)
