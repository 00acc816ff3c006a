language: typescript
app: npm run --silent build && node --import tsx deploy/cdk8s.ts
