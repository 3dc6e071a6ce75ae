# Any image with glibc, Python 3.11 or newer and its venv module.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY webhook webhook
RUN python3 -m venv /opt/gatehouse \
    && /opt/gatehouse/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/gatehouse/bin/pip uninstall --yes pip setuptools

FROM ${BASE_IMAGE}
COPY --from=build /opt/gatehouse /opt/gatehouse
# Nothing is written at run time, so the root can be read-only.
ENV PATH=/opt/gatehouse/bin:/usr/local/bin:/usr/bin:/bin PYTHONDONTWRITEBYTECODE=1
USER 65532:65532
ENTRYPOINT ["gatehouse"]
CMD ["serve"]
