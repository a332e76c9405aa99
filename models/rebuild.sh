#!/bin/sh
# Rebuilds the models from the tables beside them. Run it here, or run `make models`.
set -eu
voronet compile iris.csv -o iris.vnet -o iris.onnx
voronet compile iris.csv --ignore sepal_length,sepal_width --form layers -o iris-petals-layers.onnx
voronet compile iris.csv --minimize training --prefix iris -o iris-small.vnet -o iris-small.h
voronet compile wine.csv --scale -o wine.vnet -o wine.onnx
voronet compile digits-train.csv --prototypes 40 --test digits-test.csv \
    -o digits-lvq.vnet -o digits-lvq.onnx
