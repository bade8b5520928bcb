import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kernelindex.settings")
app = Celery("kernelindex")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Tasks are queued from any thread, and Celery's current app is otherwise per thread.
app.set_default()
