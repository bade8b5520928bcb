from typing import Any

from django import forms

from catalog.services.intake import MAX_UPLOAD_BYTES


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadField(forms.FileField):
    """Cleans to a list of names and contents."""

    widget = _SeveralFiles

    def __init__(self, **options: Any) -> None:
        options.setdefault("help_text", f"Up to {MAX_UPLOAD_BYTES // 2**20} MB in all. Compress larger files.")
        super().__init__(**options)

    def clean(self, data: Any, initial: Any = None) -> list[tuple[str, bytes]]:
        files = [super(UploadField, self).clean(file) for file in data or [None]]
        size = sum(file.size for file in files if file)
        if size > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(
                f"This is {size / 2**20:.1f} MB and the limit is {MAX_UPLOAD_BYTES // 2**20} MB. "
                "Compress it with gzip or zstd, or send it in parts."
            )
        return [(file.name, file.read()) for file in files if file]
