# Any image with Python 3.11 to 3.14 on glibc will do: the CEL library has no wheel for musl.
ARG BASE=docker.io/library/python:3.14-slim

FROM ${BASE} AS build
WORKDIR /src
RUN python -m venv /opt/keelhook
COPY requirements.lock .
RUN /opt/keelhook/bin/pip install --no-cache-dir --require-hashes --only-binary :all: -r requirements.lock
COPY . .
RUN /opt/keelhook/bin/pip install --no-cache-dir --no-deps . && /opt/keelhook/bin/pip check
# `pip check` overlooks extras, so this fails the build if the lock file lacks `cel`.
RUN /opt/keelhook/bin/python -c 'import cel_expr_python.cel, re2'

FROM ${BASE}
COPY --from=build /opt/keelhook /opt/keelhook
# The root file system may be read-only. Where no Secret holds the certificate, it goes to /dev/shm.
ENV PATH=/opt/keelhook/bin:$PATH PYTHONDONTWRITEBYTECODE=1 XDG_STATE_HOME=/dev/shm
USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["keelhook"]
CMD ["serve", "--host=::"]
