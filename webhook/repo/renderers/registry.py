"""The list of renderers. It is not in `__init__`, since what they import needs their interface in turn."""

from webhook.repo.renderers.application import Application
from webhook.repo.renderers.application_set import ApplicationSet
from webhook.repo.renderers.flux_kustomization import FluxKustomization
from webhook.repo.renderers.helm_release import HelmRelease
from webhook.repo.renderers.interface import Renderer

RENDERERS: tuple[Renderer, ...] = (FluxKustomization(), HelmRelease(), Application(), ApplicationSet())
