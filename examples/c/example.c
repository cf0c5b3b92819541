/* Fits a model through the C API, saves it, and uses the saved one.
 * Build it with: cc example.c $(pkg-config --cflags --libs gpupca) */

#include <gpupca/gpupca.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 100, FEATURES = 4, COMPONENTS = 2 };

static void check(gpupca_status status) {
  if (status == GPUPCA_OK) return;
  fprintf(stderr, "%s\n", gpupca_last_error());
  exit(1);
}

int main(void) {
  /* Four features that follow from two numbers. */
  static double values[SAMPLES][FEATURES], scores[SAMPLES][COMPONENTS], rebuilt[SAMPLES][FEATURES];
  for (int i = 0; i < SAMPLES; ++i) {
    for (int j = 0; j < FEATURES; ++j) values[i][j] = j * (i % 10) + (FEATURES - j) * (i % 7);
  }
  const gpupca_matrix data = {values, GPUPCA_FLOAT64, SAMPLES, FEATURES, FEATURES, 1};
  const gpupca_matrix projected = {scores, GPUPCA_FLOAT64, SAMPLES, COMPONENTS, COMPONENTS, 1};
  const gpupca_matrix back = {rebuilt, GPUPCA_FLOAT64, SAMPLES, FEATURES, FEATURES, 1};

  gpupca_context* context;
  gpupca_model* model;
  gpupca_fit_options options = {0};
  options.n_components = COMPONENTS;
  check(gpupca_context_create(GPUPCA_BACKEND_AUTO, 0, 0, &context));
  check(gpupca_fit(context, &data, &options, &model));
  check(gpupca_model_save(model, "model.npz"));
  gpupca_model_free(model);

  double ratios[COMPONENTS];
  const gpupca_matrix row = {ratios, GPUPCA_FLOAT64, 1, COMPONENTS, COMPONENTS, 1};
  check(gpupca_model_load(context, "model.npz", &model));
  check(gpupca_model_array(model, GPUPCA_EXPLAINED_VARIANCE_RATIO, &row));
  check(gpupca_transform(model, &data, &projected));
  check(gpupca_inverse_transform(model, &projected, &back));
  printf("gpupca %s: 2 components explain %.1f%%, and %.3f comes back as %.3f\n", gpupca_version(),
         100 * (ratios[0] + ratios[1]), values[99][3], rebuilt[99][3]);
  gpupca_model_free(model);
  gpupca_context_free(context);
  return 0;
}
