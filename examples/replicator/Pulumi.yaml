name: replicator-operator
main: pulumi.ts
runtime:
  name: nodejs
  options:
    # Pulumi's built-in TypeScript support cannot load ES modules.
    typescript: false
    nodeargs: --import tsx
