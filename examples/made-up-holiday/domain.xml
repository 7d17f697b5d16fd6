<?xml version="1.0" encoding="UTF-8"?>
<negotiation_template>
  <utility_space>
    <objective index="0" name="holiday" type="objective">
      <issue index="1" name="Place" type="discrete">
        <item index="1" value="coast"/>
        <item index="2" value="city"/>
        <item index="3" value="mountains"/>
        <item index="4" value="lake"/>
      </issue>
      <issue index="2" name="Lodging" type="discrete">
        <item index="1" value="tent"/>
        <item index="2" value="hostel"/>
        <item index="3" value="hotel"/>
      </issue>
      <issue index="3" name="Travel" type="discrete">
        <item index="1" value="train"/>
        <item index="2" value="car"/>
        <item index="3" value="bicycle"/>
      </issue>
      <issue index="4" name="Nights" type="integer" lowerbound="3" upperbound="11"/>
    </objective>
  </utility_space>
</negotiation_template>
