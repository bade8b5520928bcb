SwaggerUIBundle({ url: "/api/v1/openapi.json", dom_id: "#endpoints", defaultModelsExpandDepth: -1, validatorUrl: null });
