# Keelhook's image, with the company's rules added.
ARG KEELHOOK_IMAGE=keelhook:0.2.0
FROM ${KEELHOOK_IMAGE}
USER 0
COPY . /tmp/rules
RUN pip install --no-cache-dir /tmp/rules && rm -r /tmp/rules
USER 65532:65532
