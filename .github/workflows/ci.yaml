name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { node: 20, kubernetes: 1.34.3 }
          - { node: 24, kubernetes: 1.29.4 }
    env:
      TEST_KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v7
        with:
          # The upgrade tests run earlier releases.
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: mamba-org/setup-micromamba@v3
      # With the CLI there, npm ci installs the provider's plugin, and the tests need not compile one.
      - uses: pulumi/actions@v7
      - run: echo "EXPLORE_SEEDS=$((16#${GITHUB_SHA::7}))" >> "$GITHUB_ENV"
      - run: npm ci
      - run: npm run lint
      - run: npm run check:drift
      - run: npm test
      - run: npm run test:promises
      - run: npm run test:workloads
      - run: npm run test:resilience
      - run: npm run test:explorer
      - run: npm run test:pulumi
      - run: npm run test:examples
      # The image test and test:node need root, and the node cgroup v1. The kind job runs real pods instead.
      - run: npm run test:system -- --exclude '**/image.test.ts'

  kind:
    name: pulumi up on kind, with the real provider
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      PULUMI_CONFIG_PASSPHRASE: ''
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - uses: pulumi/actions@v7
      - uses: helm/kind-action@v1.14.0
        with:
          cluster_name: tictactoe
      - run: npm ci
      - name: The stack comes up with no image of ours
        run: |
          pulumi login --local
          pulumi stack init dev
          pulumi config set context kind-tictactoe
          pulumi up --yes
          pulumi preview --expect-no-changes
      - name: The companions' containers start
        run: kubectl wait --for=condition=Ready grafana,myproxies --all --namespace tictactoe-dev --timeout 5m
      - run: npm run image -- --tag tictactoe-operator:ci
      - run: kind load docker-image tictactoe-operator:ci --name tictactoe
      - name: The stack comes back after destroy, from the image
        run: |
          pulumi destroy --yes
          pulumi config set image tictactoe-operator:ci
          pulumi up --yes
