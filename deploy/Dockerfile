# Build from the project's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY requirements/runtime.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/runtime.txt
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source && useradd --create-home kernelindex
USER kernelindex
WORKDIR /home/kernelindex
EXPOSE 8000
CMD ["kernelindex", "serve", "--host", "0.0.0.0"]
