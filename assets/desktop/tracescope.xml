<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tracescope-trace">
    <comment>tracescope trace</comment>
    <magic><match type="string" offset="1" value="TFTRACE"/></magic>
    <glob pattern="*.tftrace"/>
  </mime-type>
  <mime-type type="application/x-tensorflow-graph">
    <comment>TensorFlow graph</comment>
    <glob pattern="*.pb" weight="30"/>
    <glob pattern="*.pbtxt" weight="30"/>
    <glob pattern="events.out.tfevents.*"/>
  </mime-type>
  <mime-type type="application/x-keras-model">
    <comment>Keras model</comment>
    <glob pattern="*.keras"/>
  </mime-type>
  <mime-type type="application/x-tflite-model">
    <comment>TensorFlow Lite model</comment>
    <glob pattern="*.tflite"/>
  </mime-type>
  <mime-type type="application/x-onnx-model">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
</mime-info>
