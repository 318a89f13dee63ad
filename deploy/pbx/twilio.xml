<?xml version="1.0" encoding="UTF-8"?>
<!-- For the patient's leg. CALL_TOKEN is the HMAC-SHA256 of the CallSid, keyed with the auth token, in hex. -->
<Response>
  <Start>
    <Stream url="wss://screen.example.org/v1/twilio" track="inbound_track">
      <Parameter name="call_token" value="CALL_TOKEN"/>
      <Parameter name="patient" value="tapped"/>
      <Parameter name="consent" value="true"/>
      <Parameter name="caller_id" value="PATIENT_ID"/>
      <Parameter name="reference" value="APPOINTMENT"/>
    </Stream>
  </Start>
  <Dial>+441632960001</Dial>
</Response>
