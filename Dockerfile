FROM python:3.11-slim AS build
WORKDIR /src
RUN python -m venv /opt/keelhook
COPY requirements.lock .
RUN /opt/keelhook/bin/pip install --no-cache-dir --require-hashes --only-binary :all: -r requirements.lock
COPY . .
RUN /opt/keelhook/bin/pip install --no-cache-dir --no-deps . && /opt/keelhook/bin/pip check

FROM python:3.11-slim
COPY --from=build /opt/keelhook /opt/keelhook
# The root file system may be read-only. Where no Secret holds the certificate, it goes to /dev/shm.
ENV PATH=/opt/keelhook/bin:$PATH PYTHONDONTWRITEBYTECODE=1 XDG_STATE_HOME=/dev/shm
USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["keelhook"]
CMD ["serve", "--host=0.0.0.0"]
