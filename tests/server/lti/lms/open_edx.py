"""The parts of `lti-consumer-xblock` that work without Open edX, imported once Django is set up."""

# ruff: noqa: E402
import django
from django.conf import settings

settings.configure(
    PLATFORM_NAME="School",
    OPENEDX_TELEMETRY=[],
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "lti_consumer"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    CACHES={
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 100_000},  # one for each launch
        }
    },
)
django.setup()

from django.template.loader import render_to_string
from lti_consumer.data import Lti1p3LaunchData as LaunchData
from lti_consumer.lti_1p3.consumer import LtiAdvantageConsumer as Consumer
from lti_consumer.lti_1p3.extensions.rest_framework import parsers, serializers
from lti_consumer.lti_1p3.key_handlers import PlatformKeyHandler
from lti_consumer.utils import get_data_from_cache as recall_launch

__all__ = [
    "Consumer",
    "LaunchData",
    "PlatformKeyHandler",
    "parsers",
    "recall_launch",
    "render_to_string",
    "serializers",
]
