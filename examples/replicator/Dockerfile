# Run `npm run build` first.
FROM docker.io/library/node:24-slim

COPY build/operator.mjs /operator.mjs

# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["node", "/operator.mjs"]
