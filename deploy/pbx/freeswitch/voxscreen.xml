<include>
  <!-- The patient is on this leg. With mod_audio_stream. -->
  <extension name="patient-rings-in">
    <condition field="destination_number" expression="^5000$">
      <action application="set" data='STREAM_EXTRA_HEADERS={"Authorization":"Bearer INGEST_TOKEN"}'/>
      <action application="set" data='facts={"mix":"mono","rate":"8k","patient":"tapped","call_id":"${uuid}","consent":true,"caller_id":"${patient_id}"}'/>
      <action application="set" data="api_on_answer=uuid_audio_stream ${uuid} start wss://screen.example.org/v1/freeswitch mono 8k ${facts}"/>
      <action application="bridge" data="user/clinician"/>
    </condition>
  </extension>

  <!-- The clinician is on this leg, so the patient is the other channel of a stereo stream. With mod_audio_fork. -->
  <extension name="clinician-rings-out">
    <condition field="destination_number" expression="^(0\d+)$">
      <action application="set" data="MOD_AUDIO_BASIC_AUTH_USERNAME=freeswitch"/>
      <action application="set" data="MOD_AUDIO_BASIC_AUTH_PASSWORD=INGEST_TOKEN"/>
      <action application="set" data='facts={"mix":"stereo","rate":"8k","patient":"other","call_id":"${uuid}","consent":true,"caller_id":"${patient_id}"}'/>
      <action application="set" data="api_on_answer=uuid_audio_fork ${uuid} start wss://screen.example.org/v1/freeswitch stereo 8k ${facts}"/>
      <action application="bridge" data="sofia/gateway/trunk/$1"/>
    </condition>
  </extension>
</include>
